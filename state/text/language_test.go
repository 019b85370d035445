package text_test

import (
	"strings"
	"testing"

	"github.com/autosure/autosure/state/text"
)

func TestChinese(t *testing.T) {
	for goal, want := range map[string]bool{
		"安装配置":      true,
		"“提速”":      true,
		"修复 parser": true,
		"# 修复 pkg/parse.go 的 nil pointer bug":                    true,
		"TestParse 在 CI 里失败了，修一下":                                true,
		"让测试通过：\n" + strings.Repeat("FAIL: want a, got b\n", 50): true,
		"":                        false,
		"Fix 中文":                  false,
		"中文 labels are cut off":   false,
		"Don't break the 设置 page": false,
		`Rename it to "用户设置页面已经更新成功"`:   false,
		"Rename it to '用户设置页面已经更新成功'":   false,
		"Translate this:\n用户设置页面已经更新成功": false,
		"解析処理を高速化する":                    false,
		"性能改善\nパーサーを速く":                 false,
		"性能을 개선하세요":                     false,
	} {
		if got := text.Chinese(goal); got != want {
			t.Errorf("%.60q: got %t", goal, got)
		}
	}
}

package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"strings"
	"syscall"
	"time"
)

// ui serves the web page, and gives a function that makes one request to it.
func (f *fixture) ui(dir string) (request func(method, path, body string), end func()) {
	cmd := f.command(dir, "exec autosure ui --addr 127.0.0.1:0")
	out := bufio.NewReader(must(cmd.StdoutPipe()))
	check(cmd.Start())
	origin, token, _ := strings.Cut(strings.TrimSpace(must(out.ReadString('\n'))), "/?token=")
	client := &http.Client{Jar: must(cookiejar.New(nil))}
	key := token
	ask := func(method, path, body string) []byte {
		r := must(http.NewRequest(method, origin+path, strings.NewReader(body)))
		r.Header = http.Header{"Authorization": {"Bearer " + key}, "Origin": {origin},
			"Content-Type": {"application/json"}}
		response, err := client.Do(r)
		check(err)
		defer response.Body.Close()
		answer := must(io.ReadAll(response.Body))
		if response.StatusCode != http.StatusOK {
			check(fmt.Errorf("%s: %s", path, answer))
		}
		return answer
	}
	check(json.Unmarshal(ask(http.MethodPost, "/api/session", ""), &key))
	return func(method, path, body string) { ask(method, path, body) }, func() {
		check(cmd.Process.Signal(syscall.SIGTERM))
		_ = cmd.Wait()
	}
}

func (f *fixture) page(dir string) time.Duration {
	request, end := f.ui(dir)
	defer end()
	return medianOf(31, func() time.Duration { return timed(func() { request(http.MethodGet, "/api/page", "") }) })
}

// throughThePage times the commands that the page can send, while a watcher serves the inbox.
func (f *fixture) throughThePage(dir string) {
	request, end := f.ui(dir)
	defer end()
	send := func(form string) { request(http.MethodPost, "/api/command", form) }
	medianRow("A run from the page, to first turn", 9, func() time.Duration {
		defer f.awaitIdle(dir)
		return f.toFirstTurn(func(agent string) {
			const form = `{"command": "run", "goal": "goal", "rounds": "1", "agent_cmd": %q, "verify": %q}`
			send(fmt.Sprintf(form, agent, verify))
		})
	})
	medianRow("Steering from the page, to reply", 21, func() time.Duration {
		return timed(func() { send(`{"command": "steer", "text": "keep it small"}`) })
	})
	medianRow("Stop on the page to agent gone", 9, func() time.Duration {
		return f.stopping(dir, func() { send(`{"command": "stop"}`) })
	})
}

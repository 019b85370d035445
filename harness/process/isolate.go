package process

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"github.com/autosure/autosure/state/fact"
)

// ErrNoIsolation is wrapped by the error of Isolated on a machine that cannot isolate commands.
var ErrNoIsolation = fact.Error("commands cannot be isolated here")

// Isolation is all that untrusted commands get to see, beside the system's own folders.
type Isolation struct {
	Dir   string   // the workspace: writable, and the default folder of a command
	Tmp   string   // optional: a second writable folder, for HOME and TMPDIR
	Cache string   // optional: a writable folder that outlives the other two
	Read  []string // read-only, also inside a Never
	Never []string // unreadable, even where it lies in a system folder
}

// Isolated returns a Supervisor whose commands have no network, unix sockets
// included, and inherit no environment: Spec.Env is added to PATH, HOME, TMPDIR
// and LANG. It proves that first, and has no weaker form to fall back on.
func Isolated(isolation Isolation) (*Supervisor, error) {
	write := realPaths([]string{isolation.Dir, isolation.Tmp})
	if isolation.Dir == "" {
		return nil, fact.Error("isolated commands need a workspace")
	}
	for _, folder := range write {
		if _, err := os.Stat(folder + "/."); err != nil {
			return nil, fact.Error("no workspace for isolated commands: {1}", err)
		}
	}
	home := write[len(write)-1]
	write = append(write, realPaths([]string{isolation.Cache})...)
	never := realPaths(slices.Concat(isolation.Never, strings.Fields(systemSecrets)))
	read := append(outside(never, realPaths(strings.Fields(systemFolders))), realPaths(isolation.Read)...)
	base := []string{"PATH=" + systemPath, "HOME=" + home, "TMPDIR=" + home, "LANG=C.UTF-8"}

	s := &Supervisor{}
	s.defaults = func(spec *Spec) {
		spec.Dir, spec.Env = cmp.Or(spec.Dir, write[0]), slices.Concat(base, spec.Env)
	}
	s.open = func() (*link, error) {
		p := &policy{Isolated: true, Write: write, Read: read, Never: never, Allowed: home}
		p.pin(write)
		l, err := connect(p)
		if err != nil {
			return nil, fact.Error("{1}: {2}. Use a machine with Landlock and user namespaces, or with sandbox-exec",
				ErrNoIsolation, err)
		}
		return l, nil
	}
	return s.start()
}

const (
	systemFolders = `/bin /sbin /lib /lib32 /lib64 /usr /etc /nix/store /proc /sys/devices/system/cpu
		/opt/homebrew /System/Library /System/Cryptexes /System/Volumes/Preboot /Library/Developer /Library/Frameworks
		/Library/Apple /Applications/Xcode.app /var/db/timezone /var/db/dyld /var/select`
	// systemSecrets is what root could read in those folders.
	systemSecrets = `/etc/shadow /etc/shadow- /etc/gshadow /etc/gshadow- /etc/ssh /etc/ssl/private /etc/munge
		/etc/krb5.keytab /etc/letsencrypt /etc/wireguard /etc/NetworkManager /etc/kubernetes /etc/environment`
	plainDevices = "/dev/null /dev/zero /dev/full /dev/random /dev/urandom"
)

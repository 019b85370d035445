package process

import (
	"encoding/gob"
	"net"
	"os"
	"syscall"
	"time"

	"github.com/autosure/autosure/state/fact"
)

// order goes from supervisor to keeper. The first one carries the policy, if there is one.
type order struct {
	Policy *policy
	Start  *command // comes with stdin, stdout, stderr, and then our ends of the last two
	Stop   bool
}

type command struct {
	Path, Dir string
	Argv, Env []string
	// Grace is the time from TERM to KILL at a stop; LastGrace is the same when autosure has died.
	Grace, LastGrace time.Duration
}

// report goes from keeper to supervisor: one when it is ready, one when a
// command has started, and one when all of that command's processes are gone.
type report struct {
	Pid      int
	ExitCode int
	Errno    syscall.Errno
	Problem  *fact.Fact
}

// wire carries gob messages, which keep bytes that are not UTF-8, and descriptors over a socket.
type wire struct {
	conn     *net.UnixConn
	encoder  *gob.Encoder
	decoder  *gob.Decoder
	outgoing []int // sent with the next write
	incoming []int // arrived with the reads so far
}

// newWire takes ownership of socket.
func newWire(socket *os.File) (*wire, error) {
	defer socket.Close()
	conn, err := net.FileConn(socket)
	if err != nil {
		return nil, err
	}
	unixConn, ok := conn.(*net.UnixConn)
	if !ok {
		return nil, fact.Error("{1} is not a unix socket", socket.Name())
	}
	w := &wire{conn: unixConn}
	w.encoder, w.decoder = gob.NewEncoder(w), gob.NewDecoder(w)
	return w, nil
}

func socketPair() (ours, theirs *os.File, err error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, err
	}
	syscall.CloseOnExec(fds[0])
	syscall.CloseOnExec(fds[1])
	return os.NewFile(uintptr(fds[0]), "keeper"), os.NewFile(uintptr(fds[1]), "supervisor"), nil
}

func (w *wire) send(o order, files ...*os.File) error {
	for _, file := range files {
		raw, err := file.SyscallConn() // Fd would put an end to the file's deadlines
		if err != nil {
			return err
		}
		_ = raw.Control(func(fd uintptr) { w.outgoing = append(w.outgoing, int(fd)) })
	}
	return w.encoder.Encode(o)
}

func (w *wire) Write(p []byte) (int, error) {
	if len(w.outgoing) == 0 {
		return w.conn.Write(p)
	}
	rights := syscall.UnixRights(w.outgoing...)
	w.outgoing = nil
	n, _, err := w.conn.WriteMsgUnix(p, rights, nil)
	if err != nil || n == len(p) {
		return n, err
	}
	rest, err := w.conn.Write(p[n:])
	return n + rest, err
}

func (w *wire) Read(p []byte) (int, error) {
	var control [64]byte
	n, controlLen, _, _, err := w.conn.ReadMsgUnix(p, control[:])
	if err != nil {
		return 0, err
	}
	messages, err := syscall.ParseSocketControlMessage(control[:controlLen])
	for _, message := range messages {
		fds, _ := syscall.ParseUnixRights(&message) // another kind of message brings none
		w.incoming = append(w.incoming, fds...)
	}
	return n, err
}

package observe

import "golang.org/x/sys/unix"

const arch = unix.AUDIT_ARCH_AARCH64

func olderCalls() map[int32]call { return nil }

// openFlags gives the flags of a call that opens its operand.
func (r *request) openFlags(o operand) uint64 { return r.args[o.at+1] }

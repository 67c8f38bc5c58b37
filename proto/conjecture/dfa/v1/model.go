package dfav1

// IsAcceptor reports whether a kind of machine is an acceptor, which is also the default.
func (x Machine) IsAcceptor() bool { return x != Machine_MACHINE_MOORE && x != Machine_MACHINE_MEALY }

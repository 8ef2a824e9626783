//! Learning automata, their environments and a runner that compares them.

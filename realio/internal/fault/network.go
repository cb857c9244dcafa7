package fault

import "sync"

// A Network says which nodes reach each other. The zero value has no nodes and no partition.
type Network struct {
	mu    sync.RWMutex
	nodes map[string]int // by an address that they listen on
	// sides has the isolated nodes. The others, and whatever is no node, are on side 0.
	sides    map[int]int
	lastSide int
}

// Add makes the addresses those of a node, whose id is above 0.
func (n *Network) Add(node int, addresses ...string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.nodes == nil {
		n.nodes, n.sides = map[string]int{}, map[int]int{}
	}
	for _, address := range addresses {
		n.nodes[address] = node
	}
}

// NewProcess returns the next life of a node.
func (n *Network) NewProcess(node int) *Process { return &Process{network: n, node: node} }

// Isolate leaves these nodes only each other.
func (n *Network) Isolate(nodes ...int) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.lastSide++
	for _, node := range nodes {
		n.sides[node] = n.lastSide
	}
}

// Heal ends every partition.
func (n *Network) Heal() {
	n.mu.Lock()
	defer n.mu.Unlock()
	clear(n.sides)
}

// Isolated reports whether a node has been isolated since the last Heal.
func (n *Network) Isolated(node int) bool {
	n.mu.RLock()
	defer n.mu.RUnlock()
	return n.sides[node] != 0
}

func (n *Network) cuts(from int, to string) bool {
	n.mu.RLock()
	defer n.mu.RUnlock()
	return len(n.sides) > 0 && n.sides[from] != n.sides[n.nodes[to]]
}

// Package voter is the machine of a node that can be the controller. It runs the
// node's part of the metadata store, Raft or ZooKeeper, and is the active controller
// while the store says so.
//
// It decides, then applies. A broker's call becomes records over the image of all
// that was decided so far. The records go to the store, and the reply is held until
// they are committed. Brokers pull only what is committed, so none ever acts on
// metadata that a crash could take back.
//
// All that the active controller knows beyond the image is who is alive: from
// heartbeats on Raft, and from ephemeral znodes on ZooKeeper. A successor finds that
// out afresh.
//
// It imports env, config, view, kafka, metadata, controller, quorum, zookeeper, peer, call and space.
package voter

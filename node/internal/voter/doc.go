// Package voter is the machine of a node with the controller role. It runs the
// node's part of the quorum, and while that leads it is the active controller.
//
// It decides, then applies. A broker's call becomes records over the image of all
// that was decided so far. The records go to the quorum, and the reply is held until
// they are committed. Brokers pull only what is committed, so none ever acts on
// metadata that a crash could take back.
//
// All that the active controller knows beyond the image is who has called lately.
// A successor starts without it.
//
// It imports env, config, view, kafka, metadata, controller, quorum, peer and call.
package voter

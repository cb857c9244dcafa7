// Package control is a node's first machine. It claims the directories and the
// listeners, starts the voter and the shards, and stops them in order.
//
// It is also the node's side of every talk with the active controller, which may
// be the node's own voter. It pulls the committed metadata and posts each image,
// which is the broker's heartbeat too. It registers the broker, passes on what the
// shards report, and forwards clients' requests. A client gets its answer only once
// the image that shows the change is posted.
//
// It imports env, config, view, kafka, metadata, datadir, peer, call, quorum, zookeeper, voter, broker,
// space, vitals, monitor, web, console and registrar.
package control

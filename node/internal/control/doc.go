// Package control is a node's first machine. It claims the directories and the
// listeners, runs the metadata store and the controller, registers the broker,
// starts the shards, and stops them in order.
//
// It decides, then applies. A request becomes records over the image of all that
// was decided so far. The records go to the store, and the reply is held until
// they are committed and the image that shows them is posted. So no client, and
// no shard, ever acts on metadata that a crash could take back.
//
// It imports env, config, kafka, metadata, controller, quorum, datadir and broker.
package control

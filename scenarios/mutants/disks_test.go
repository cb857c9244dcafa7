package mutants

// These take away what makes a disk's trouble pass. A swarm replaces a disk that stays
// damaged, so each is hunted by the scenario that its name begins with.
var diskMutants = []mutant{
	{"full-disk:leader-refuses", []edit{{"broker/shard_append.go", "if refusal == nil && !p.hasRoom() {", "if false {"}}},
	{"full-disk:follower-refuses", []edit{{"broker/shard_follow.go", "case len(row.RecordBatches) > 0 && !p.hasRoom():", "case false:"}}},
	{"full-disk:ballast-is-shed", []edit{{"space/cushion.go", "&& shed(d.Disk, dir)", "&& false"}}},
	{"memory-budget:frames-wait", []edit{{"broker/purse.go", "<= limit || bytes == 0 {", "<= limit || true {"}}},
	{"failed-directory:node-goes-on", []edit{{"broker/shard_disks.go", "if holdsMetadata ||", "if holdsMetadata || true ||"}}},
	{"scrub:checks-the-crc", []edit{{"log/reader.go", "b, err := r.verified(position, base)\n\tif err == nil && b.LeaderEpoch()", "b, err := r.next(position, base)\n\tif err == nil && b.LeaderEpoch()"}}},
	{"scrub:repairs-in-place", []edit{{"log/mend.go", "s.file.WriteAt(f.position, spare)", "s.file.WriteAt(max(f.position-1, 1), spare)"}}},
	{"stuck-consumer:second-fetch-is-checked", []edit{{"broker/shard_scrub.go", "*slot = tag\n", ""}}},
}

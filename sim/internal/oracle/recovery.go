package oracle

import "odradek/node/view"

// This file judges an election that compares logs (KIP-966).

// checkReports requires a broker's new life not to inherit a report that its log no longer bears out.
func (p *partition) checkReports(before *view.Cluster) {
	for _, report := range p.state.Reports {
		was, _ := brokerOf(before, report.Broker)
		is, _ := brokerOf(&p.newest, report.Broker)
		if r := p.replica(report.Broker); is.Epoch > was.Epoch && report.Offset > 0 && (r.removed || r.shown && r.state.End < report.Offset) {
			p.fail("stale-report", "node %d has registered anew, and still counts as having %d records", report.Broker, report.Offset)
		}
	}
}

// checkComparison requires that no candidate has a later epoch than the winner. A longer
// log of an earlier one has only records that a later leader did without. A winner
// that has lost records may have done so after its report.
func (p *partition) checkComparison(was *view.Partition, heir *replica) {
	if p.state.Epoch != was.Epoch+1 || p.mayElectUncleanly() || !heir.shown || heir.suspect() {
		return
	}
	for _, id := range was.LastKnown {
		if rival := p.replica(id); rival.shown && rival.state.EndEpoch > heir.state.EndEpoch {
			p.fail("wrong-heir", "node %d, whose log ends in epoch %d, was elected before node %d with epoch %d", heir.node.id, heir.state.EndEpoch, id, rival.state.EndEpoch)
		}
	}
}

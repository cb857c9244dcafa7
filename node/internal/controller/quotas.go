package controller

import (
	"maps"
	"math"
	"math/big"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/config"
	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
	"odradek/node/internal/quota"
)

// AlterQuotas changes each entity's rates, all or none (KIP-546).
func (d *Decision) AlterQuotas(req *kmsg.AlterClientQuotasRequest) *kmsg.AlterClientQuotasResponse {
	resp, named := kmsg.NewPtrAlterClientQuotasResponse(), map[quota.Entity]bool{}
	for _, asked := range req.Entries {
		var row kmsg.AlterClientQuotasResponseEntry
		for _, part := range asked.Entity {
			row.Entity = append(row.Entity, kmsg.AlterClientQuotasResponseEntryEntity(part))
		}
		entity, err := entityOf(asked.Entity)
		if err == nil && named[entity] {
			err = kafka.InvalidRequest.Errorf("The request names this entity twice.")
		}
		if err == nil {
			named[entity], err = true, d.alterQuota(entity, asked.Ops, req.ValidateOnly)
		}
		row.ErrorCode, row.ErrorMessage = err.Wire()
		resp.Entries = append(resp.Entries, row)
	}
	return resp
}

func entityOf(parts []kmsg.AlterClientQuotasRequestEntryEntity) (e quota.Entity, _ *kafka.Error) {
	for _, part := range parts {
		switch name := e.Part(part.Type); {
		case name == nil:
			return e, kafka.InvalidRequest.Errorf("A quota cannot be for a %.100q.", part.Type)
		case *name != quota.Name{} || part.Name != nil && *part.Name == "":
			return e, kafka.InvalidRequest.Errorf("The %s of a quota is empty, or is named twice.", part.Type)
		case part.Name == nil:
			name.Default = true
		default:
			name.Text = *part.Name
		}
	}
	e.IP.Text = config.CanonicalHost(e.IP.Text)
	return e, e.Check()
}

func (d *Decision) alterQuota(entity quota.Entity, ops []kmsg.AlterClientQuotasRequestEntryOp, validateOnly bool) *kafka.Error {
	was, rates, named := d.Quotas.Rates(entity), map[quota.Meter]int64{}, map[quota.Meter]bool{}
	maps.Copy(rates, was)
	for _, op := range ops {
		meter := quota.Meter(op.Key)
		rate, whole := wholeRate(op.Value)
		switch err := entity.CheckMeter(meter); {
		case named[meter]:
			return kafka.InvalidRequest.Errorf("The request names the quota %.100q twice.", meter)
		case op.Remove:
			delete(rates, meter)
		case err != nil:
			return err
		case !whole:
			return kafka.InvalidRequest.Errorf("%s must be a whole number above 0.", meter)
		default:
			rates[meter] = rate
		}
		named[meter] = true
	}
	if was == nil && len(rates) > 0 && d.Quotas.Len() >= quota.MaxEntities {
		return kafka.PolicyViolation.Errorf("%d entities have quotas, which is the limit.", quota.MaxEntities)
	}
	if !validateOnly && !maps.Equal(rates, was) {
		d.record(metadata.Record{Quota: &quota.Quota{Entity: entity, Rates: rates}})
	}
	return nil
}

// wholeRate takes one that is too large, such as Java's Long.MAX_VALUE after its rounding, for the largest.
func wholeRate(value float64) (rate int64, ok bool) {
	if math.IsNaN(value) {
		return 0, false
	}
	number := big.NewFloat(value)
	rate, _ = number.Int64()
	return rate, number.IsInt() && rate > 0
}

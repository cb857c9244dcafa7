package streams

// A joiner makes a result of a value and its partner, which is nil if there is none.
type joiner[V, O, R any] struct {
	join func(V, *O) R
	left bool // a value without a partner has a result too
}

func inner[V, O, R any](join func(V, O) R) joiner[V, O, R] {
	return joiner[V, O, R]{join: func(value V, other *O) R { return join(value, *other) }}
}

// with is the result for what a lookup has found.
func (j joiner[V, O, R]) with(value V, other O, found bool) (result R, ok bool) {
	switch {
	case found:
		return j.join(value, &other), true
	case j.left:
		return j.join(value, nil), true
	}
	return result, false
}

// JoinTable gives each record of a stream the value that its key has in a table just
// then. One that finds none is dropped. The name is for repartitioning.
func JoinTable[K, V, O, R any](s *Stream[K, V], table *Table[K, O], name string, join func(V, O) R) *Stream[K, R] {
	return joinTable(s.flow, table, name, inner(join))
}

// LeftJoinTable is [JoinTable] that keeps a record which finds nothing, or has no key, and joins it with nil.
func LeftJoinTable[K, V, O, R any](s *Stream[K, V], table *Table[K, O], name string, join func(V, *O) R) *Stream[K, R] {
	return joinTable(s.flow, table, name, joiner[V, O, R]{join, true})
}

func joinTable[K, V, O, R any](f flow[K, V], table *Table[K, O], name string, j joiner[V, O, R]) *Stream[K, R] {
	f.part.builder.claim(name)
	f = f.beside(table.flow.keys, name)
	f.part.unite(table.flow.part)
	return &Stream[K, R]{derive(f, func(t *task, next sink[K, R]) sink[K, V] {
		find := table.lookup(t)
		return func(r Record[K, V]) {
			if r.NoValue {
				return
			}
			var other O
			var found bool
			if !r.NoKey {
				other, _, found = find(r.Key)
			}
			if result, ok := j.with(r.Value, other, found); ok {
				next(withValue(r, result))
			}
		}
	})}
}

// JoinTables has a row for each key that is in both tables, and follows the changes of both.
func JoinTables[K, V, O, R any](left *Table[K, V], right *Table[K, O], join func(V, O) R) *Table[K, R] {
	return joinTables(left, right, inner(join))
}

// LeftJoinTables has a row for each key of the left table.
func LeftJoinTables[K, V, O, R any](left *Table[K, V], right *Table[K, O], join func(V, *O) R) *Table[K, R] {
	return joinTables(left, right, joiner[V, O, R]{join, true})
}

func joinTables[K, V, O, R any](left *Table[K, V], right *Table[K, O], j joiner[V, O, R]) *Table[K, R] {
	rows := func(t *task) lookup[K, R] {
		findLeft, findRight := left.lookup(t), right.lookup(t)
		return func(key K) (result R, _ int64, _ bool) {
			value, timestampMs, found := findLeft(key)
			if !found {
				return result, 0, false
			}
			other, otherMs, found := findRight(key)
			if found {
				timestampMs = max(timestampMs, otherMs)
			}
			result, found = j.with(value, other, found)
			return result, timestampMs, found
		}
	}
	joined := flow[K, R]{part: left.flow.part, out: &outlet[K, R]{}, keys: left.flow.keys, values: inherit[R](left.flow.values)}
	followSide(left.flow, joined, rows, right.lookup, !j.left)
	followSide(right.flow, joined, rows, left.lookup, true)
	return &Table[K, R]{joined, rows, left.windows}
}

// followSide passes on the joined row whenever one side changes. It reads both sides
// anew, so the result is right even where they derive from one table.
func followSide[K, V, O, R any](side flow[K, V], joined flow[K, R], rows func(*task) lookup[K, R], otherSide func(*task) lookup[K, O], needsOther bool) {
	feed(side, joined, func(t *task, next sink[K, R]) sink[K, V] {
		findRow, findOther := rows(t), otherSide(t)
		return func(r Record[K, V]) {
			row, rowMs, found := findRow(r.Key)
			if found {
				r.TimestampMs = max(r.TimestampMs, rowMs)
				next(withValue(r, row))
				return
			}
			// Where the other side is missing there was no row, unless that has gone with this very record.
			_, otherMs, hasOther := findOther(r.Key)
			if hasOther {
				r.TimestampMs = max(r.TimestampMs, otherMs)
			}
			if hasOther || !needsOther || r.NoValue {
				next(withoutValue[R](r))
			}
		}
	})
}

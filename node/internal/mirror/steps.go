package mirror

import "cmp"

// A step is work that ends with one call of done, at once or in a later run.
type step = func(done func(error))

// inOrder takes steps until one fails.
func inOrder(done func(error), steps ...step) {
	if len(steps) == 0 {
		done(nil)
		return
	}
	steps[0](unlessFailed(done, func() { inOrder(done, steps[1:]...) }))
}

// unlessFailed returns a callback that gives an error to done, and otherwise goes on.
func unlessFailed(done func(error), next func()) func(error) {
	return func(err error) {
		if err != nil {
			done(err)
		} else {
			next()
		}
	}
}

// with is unlessFailed for a callback that brings a value.
func with[T any](done func(error), next func(T)) func(T, error) {
	return func(value T, err error) { unlessFailed(done, func() { next(value) })(err) }
}

// adminWidth bounds the topics or groups that have a request open, as each one's timeout runs while it queues.
const adminWidth = 16

// forEach works on all items, on at most so many at a time, and tells the first error.
func forEach[T any](items []T, width int, do func(T, func(error)), done func(error)) {
	var first error
	open, starting := 0, false
	var start func()
	start = func() {
		if starting {
			return
		}
		for starting = true; len(items) > 0 && open < width; {
			item := items[0]
			items, open = items[1:], open+1
			do(item, func(err error) {
				first, open = cmp.Or(first, err), open-1
				start()
			})
		}
		if starting = false; open == 0 {
			done(first)
		}
	}
	start()
}

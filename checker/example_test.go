package checker_test

import (
	"fmt"

	"odradek/checker"
)

// A test of real processes notes each record that it sends, and reads the log
// back at the end.
func ExampleCheck() {
	orders := &checker.Partition{
		Name: "orders-0",
		Appends: []checker.Append{
			{Call: 1, Return: 2, Values: []string{"a"}, Outcome: checker.Acknowledged, Offset: 0},
			{Call: 3, Return: 4, Values: []string{"b"}, Outcome: checker.Acknowledged, Offset: 1},
			{Call: 5, Values: []string{"c"}, Outcome: checker.Unknown},
		},
		Log: []string{"a", "c"},
	}
	fmt.Println(checker.Check(&checker.History{Partitions: []*checker.Partition{orders}}))
	// Output: [lost-write: orders-0: "b" was acknowledged at offset 1, which holds "c"]
}

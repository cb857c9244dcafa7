package disksim_test

import (
	"fmt"
	"math/rand/v2"

	"odradek/disksim"
)

// A file is safe once its bytes and its name have both been synced.
func Example() {
	disk := disksim.New(rand.NewPCG(1, 2))
	file, _ := disk.Create("/greeting")
	_ = file.WriteAt(0, []byte("hello"))
	disk.Sync(7, "/greeting", "/")
	for _, event := range disk.Settle() {
		fmt.Println(event.Token, event.Err)
	}
	disk.PowerCut()
	fmt.Printf("%s\n", disk.Files()["/greeting"])
	// Output:
	// 7 <nil>
	// hello
}

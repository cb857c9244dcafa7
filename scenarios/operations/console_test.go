//go:build peers

package operations

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/twmb/franz-go/pkg/kgo"

	"odradek/scenarios/internal/browser"
	"odradek/scenarios/internal/rig"
)

var screenshots = flag.String("screenshots", "", "a directory for pictures of the console")

type console struct{ *browser.Tab }

func openConsole(t *testing.T, node string) console {
	c := console{browser.Open(t, node+"/console", func(url string) bool {
		return strings.HasPrefix(url, node+"/console") || strings.HasPrefix(url, "data:")
	})}
	c.Do(chromedp.EmulateViewport(1280, 720))
	return c
}

func (c console) sees(selector, text string) {
	c.Helper()
	c.Await(fmt.Sprintf(`document.querySelector(%q)?.textContent.includes(%q)`, selector, text))
}

func (c console) rows(table string, count int) {
	c.Helper()
	c.Await(fmt.Sprintf(`document.querySelectorAll('#%s tbody tr').length === %d`, table, count))
}

// press moves the focus to an element, and types there.
func (c console) press(selector, keys string) {
	c.Helper()
	c.Await(fmt.Sprintf(`(node => (node?.focus(), node === document.activeElement))(document.querySelector(%q))`, selector))
	c.Do(chromedp.KeyEvent(keys))
}

func (c console) picture(name string) {
	if *screenshots != "" {
		rig.Must(c, os.WriteFile(filepath.Join(*screenshots, name+".png"), c.Screenshot(), 0o600))
	}
}

func TestTheConsoleCreatesProducesBrowsesAndResetsByKeyboard(t *testing.T) {
	s := openShop(t)
	c := openConsole(t, s.URLs()[0])
	c.sees("#verdict", "Healthy")
	c.rows("brokers", 3)
	c.sees("#brokers", "controller")

	c.press(`nav [href="#/topics"]`, kb.Enter)
	c.sees("#topics", "orders")
	c.press("#create button", kb.Enter+"no name"+kb.Enter)
	c.sees("#create [role=alert]", "no name")
	c.press("#create input", strings.Repeat(kb.Backspace, 7)+"parcels\t2"+kb.Enter)
	c.sees("h1", "parcels")
	c.rows("partitions", 2)

	const markup = `<img src=x onerror=alert(1)>`
	c.press("#produce button", kb.Enter+"first\t"+markup+"\t\t\t\t"+kb.Enter)
	c.sees("#messages pre", "first")
	c.sees("#messages", markup)

	expect(t, 200, `"id":1`, s.URLs()[1]+"/subjects/parcels-value/versions", `{"schema":"{\"type\":\"record\",\"name\":\"Parcel\",\"fields\":[{\"name\":\"grams\",\"type\":\"int\"}]}"}`)
	c.press("#tail", " ")
	rig.Must(t, s.client.ProduceSync(t.Context(),
		&kgo.Record{Topic: "parcels", Key: []byte{0xff, 1}, Value: []byte{0, 0, 0, 0, 1, 84}, Headers: []kgo.RecordHeader{{Key: "from", Value: []byte("depot")}}},
		&kgo.Record{Topic: "parcels", Value: []byte{0, 0, 0, 0, 9, 84}, Timestamp: time.Now().Add(10 * time.Minute)}).FirstErr())
	for _, text := range []string{`{"grams":42}`, "ff 01", "from: depot", "as schema 9"} {
		c.sees("#messages", text)
	}
	c.picture("topic")
	c.press("#offset", "1"+kb.Enter)
	c.rows("messages", 2)
	browser.Evaluate[bool](c.Tab, `{
		const soon = new Date(Date.now() + (5 - new Date().getTimezoneOffset()) * 60e3), input = document.getElementById('time');
		input.value = soon.toISOString().slice(0, 16);
		input.dispatchEvent(new Event('change'));
	}`)
	c.rows("messages", 1)

	c.press(`nav [href="#/groups"]`, kb.Enter)
	c.press("#groups a", kb.Enter)
	c.sees("#positions tbody", "orders03107")
	c.sees(".legend", "records 7")
	c.press("#reset button", kb.Enter+"\t"+kb.ArrowDown+"\t\t"+kb.Enter)
	c.sees("#positions tbody", "orders010100")
	c.picture("group")

	s.Kill(3)
	c.press(`nav [href="#/"]`, kb.Enter)
	c.sees("#problems", "broker 3 is down")
	c.picture("trouble")
}

func TestTheConsoleChartsTraffic(t *testing.T) {
	s := openShop(t)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	reader, c := rig.Client(t, s.Bootstrap(), kgo.ConsumeTopics("orders"), kgo.ConsumerGroup("shipping")), openConsole(t, s.URLs()[0])
	go func() {
		for round := 0; ctx.Err() == nil; round++ {
			for i := range 20 + round%130/4 {
				s.client.Produce(ctx, &kgo.Record{Topic: "orders", Partition: int32(i % 3), Value: fmt.Append(nil, "order ", round, i)}, nil)
			}
			reader.PollFetches(ctx)
			time.Sleep(100 * time.Millisecond)
		}
	}()
	c.Await(`/in [1-9].*out [1-9]/.test(document.querySelector('.legend').textContent) && throughput.querySelector('polyline').points.length > 1`)
	if *screenshots != "" {
		time.Sleep(time.Minute)
		c.picture("cluster")
	}
}

func TestTheConsolePagesThroughTenThousandPartitions(t *testing.T) {
	if !rig.Long {
		t.Skip("it is of the long tier")
	}
	node := rig.StartNode(t, "http.listener=127.0.0.1:0")
	_, _, err := rig.Alone(node).Create("wide", 10_000)
	rig.Must(t, err)
	c := openConsole(t, httpOf(t, node))
	c.sees("#tiles", "10,000")
	c.press(`nav [href="#/topics"]`, kb.Enter)
	c.sees("#topics", "wide")
	c.press("h1", "/")
	c.Await(`document.activeElement.type === "search"`)
	c.press("[type=search]", kb.Backspace+"wid") // the driver types the slash even where the page has taken the key
	c.press("#topics a", kb.Enter)
	c.rows("partitions", 100)
	c.press("#partitions .pager button:last-child", kb.Enter)
	c.sees("#partitions .pager", "101–200 of 10,000")
}

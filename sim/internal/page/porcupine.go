package page

import "strings"

// Porcupine measures its labels to size their boxes, and a sandboxed frame may run before it has a
// layout, when all measure nothing. So the drawing waits for one, and then scrolls to what is wrong.
const (
	drawAtOnce  = "render(data)"
	drawLaidOut = `const start = () => {
        if (!innerWidth || !document.querySelector('#legend text').getBBox().width) return setTimeout(start, 30)
        render(data)
        const wrong = document.querySelector('.linearization-invalid.linearization-point')
        if (wrong) scrollTo(wrong.getBoundingClientRect().left - innerWidth * 0.6, 0)
      }
      start()`
)

// Porcupine fits a page of that library into a frame.
func Porcupine(caption, html string) Drawing {
	if at := strings.LastIndex(html, drawAtOnce); at >= 0 {
		html = html[:at] + drawLaidOut + html[at+len(drawAtOnce):]
	}
	return Drawing{Caption: caption, HTML: strings.Replace(html, "</style>", "html { font-size: 13px }</style>", 1)}
}

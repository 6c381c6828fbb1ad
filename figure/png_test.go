package figure

import (
	"bytes"
	"image"
	"image/png"
	"io"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/plot/vg"
)

func TestPackagePNGReadsBackEveryPixel(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, size := range []image.Point{{1, 1}, {7, 3}, {301, 200}} {
		page := newPNGPage(vg.Length(size.X)*pixel, vg.Length(size.Y)*pixel)
		for i := range size.X * size.Y {
			page.pixels.SetRGBA(i%size.X, i/size.X, rgb(random.Uint32()))
		}
		var file bytes.Buffer
		if err := page.encode(&file); err != nil {
			t.Fatal(err)
		}
		read, err := png.Decode(&file)
		if err != nil {
			t.Fatal(err)
		}
		if read.Bounds().Size() != size || !bytes.Equal(read.(*image.RGBA).Pix, page.pixels.Pix) {
			t.Errorf("a page of %v pixels was read back differently", size)
		}
	}
	if err := (&Figure{Width: pixel / 4}).Write(io.Discard, "png"); err == nil {
		t.Error("a page of no pixels was written")
	}
}

package data

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func npyFile(kind, fortran, shape string, order binary.ByteOrder, values any) string {
	header := fmt.Sprintf("{'descr': %s, 'fortran_order': %s, 'shape': (%s), }\n", kind, fortran, shape)
	b, _ := binary.Append([]byte(npyMagic+"\x01\x00"+string([]byte{byte(len(header)), 0})+header), order, values)
	return string(b)
}

func pngFile() string {
	picture := image.NewNRGBA(image.Rect(0, 0, 2, 2)) // transparent, so paper
	picture.Set(0, 0, color.Black)
	picture.Set(1, 0, color.White)
	picture.Set(1, 1, color.Black)
	var b bytes.Buffer
	_ = png.Encode(&b, picture)
	return b.String()
}

func utf16(text string) string {
	encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	return encoded
}

var readable = map[string][]string{
	"[2 3] [1 -0.5 3 4 5.25 6]": {
		"1,-0.5,3\n4,5.25,6\n",
		"\ufeff1, -0.5, 3\r\n4, 5.25, 6",
		"1,-0.5,3,\r4,5.25,6,\r,,,\r",
		utf16("a\tb\tc\r\n1\t−0,5\t3\r\n4\t5,25\t6\r\n"),
		"sep=;\nWeights of 2 cells;;\n\nx1;x2;x3\n1;-0,5;3\n\n4;5,25;6\n",
		"# savetxt\n####\n1.000000000000000000e+00 -5.0e-01 3e0\n  4  5.25D0 6 # last\n",
		"Gewichte f\xfcr A\n\"1\",\"-0,5\",\"3\"\n\"4\",\"5,25\",\"6\"\n",
		",0,1,2\n0,1,-0.5,3\n1,4,5.25,6\n",
		"\"\",\"V1\",\"V2\",\"V3\"\n\"1\",1,-0.5,3\n\"2\",4,5.25,6\n",
		"\"V1\" \"V2\" \"V3\"\n\"7\" 1 -0.5 3\n\"2\" 4 5.25 6\n",
		"V1 V2 V3\n1 1 -0.5 3\n2 4 5.25 6\n",
		"\"\",\"10\",\"20\",\"30\"\n\"1\",1,-0.5,3\n\"2\",4,5.25,6\n",
		"   0     1  2\n0  1 -0.50  3\n1  4  5.25  6\n",
		"%%MatrixMarket matrix array real general\n% note\n2 3\n1\n4\n-0.5\n5.25\n3\n6\n",
		"cell\ta\tb\tc\nNeuron 1\t1\t-0.5\t3\nNeuron 2\t4\t5.25\t6\n",
		",,,\n,a,b,c\n,1,-0.5,3\n,4,5.25,6\n",
		"| a | b | c |\n|---|---|---|\n| 1 | -0.5 | 3 |\n| 4 | 5.25 | 6 |\n",
		npyFile("'>f4'", "True", "2, 3", binary.BigEndian, []float32{1, 4, -0.5, 5.25, 3, 6}),
	},
	"[3] [1 0 -2]":                  {"1 0 -2", "```\n１\n0\n-2\n```", "x\n1\n0\n-2\n", "Report\n\"\"\nx\n1\n0\n-2\n", "Run 3\nTRUE\nfalse\n-2", npyFile("'<i2'", "False", "3,", binary.LittleEndian, []int16{1, 0, -2})},
	"[2] [1234.5 2]":                {"1.234,5;2", "\"1,234.5\",2", "1\u00a0234,5\t2"},
	"[] [7]":                        {"7\n", npyFile("'|u1'", "False", "", binary.LittleEndian, []uint8{7})},
	"[2 2] [0 1 1 0]":               {"0,1\n1,0", "%%MatrixMarket matrix coordinate pattern symmetric\n2 2 1\n2 1\n"},
	"[2 2] [0 5 0 0]":               {"Weights\n\n%%MatrixMarket matrix coordinate real general\n2 2 1\n1 2 5\n", "# from %%MatrixMarket matrix array real general\n0 5\n0 0\n"},
	"[1] [5.960464477539063e-08]":   {npyFile("'<f2'", "False", "1,", binary.LittleEndian, []uint16{1})},
	"[2 2 2] [0 1 2 3 4 5 6 7]":     {npyFile("'<i8'", "True", "2, 2, 2", binary.LittleEndian, []int64{0, 4, 2, 6, 1, 5, 3, 7})},
	"[2 2] [1 -1 -1 1]":             {"#.\n.#", "# the digit 1\r\n# .\r\n. #\r\n\r\n", pngFile()},
	"[2 2 2] [1 -1 -1 1 1 1 -1 -1]": {"#.\n.#\n\n\n##\n..\n", "0\n#.\n.#\n1\n##\n..\n"},
}

func TestFormsOfOneArray(t *testing.T) {
	for want, files := range readable {
		for _, content := range files {
			a, err := decode("f", []byte(content), nil)
			if got := fmt.Sprint([]int(a.Shape), a.Data); err != nil || got != want {
				t.Errorf("%q: got %s (%v), want %s", content, got, err, want)
			}
		}
	}
}

var refused = map[string]string{
	"":                                      "found no numbers",
	"1,2,3\n4,5\n":                          "f:2:1: this row has 2 cells, but line 1 has 3",
	"1,2,3\n4,,6\n":                         "f:2:3: the value in column 2 is missing",
	"a,b,c\n1,2,\n4,5,\n":                   "f:2:5: the value in column 3 is missing",
	",2,3\n4,5,6\n":                         "f:1:1: the value in column 1 is missing",
	"x\n\"\"\n1\n":                          "f:2:1: the value in column 1 is missing",
	"1\n\"\"\n2\n":                          "f:2:1: the value in column 1 is missing",
	"about 0.5\n1.5\n":                      `f:1:1: "about 0.5"`,
	"NA,NA\n1,2\n":                          "f:1:1: the value in column 1 is missing",
	"1.5,2\n#N/A,2\n":                       "f:2:1: the value in column 1 is missing",
	"1,2,x\n4,5,6\n":                        `f:1:5: "x" in column 3 is not a number`,
	"l,2,3\n4,5,6\n":                        `f:1:1: "l" in column 1`,
	"1.o\n2.0\n":                            `f:1:1: "1.o"`,
	"1,2\n3,4\nTotal,6\n":                   `f:3:1: "Total"`,
	"1;0,5\n0.5;1\n":                        "f:1:3: the table has both",
	"1,234\t2\n3\t4\n":                      "thousands",
	"x\n0,5\n1,25\n":                        "decimal commas",
	"1,5\n1,05\n":                           "decimal commas",
	"0,1,2\n0.5,1.0,2.5\n":                  "header of column numbers",
	"#.#\n.#\n":                             "f:2:1: this row of the grid has 2 cells",
	"#.#\n.o#\n":                            "f:2:2: 'o' in a grid",
	"#.\n.#\n\n#.\n":                        "f:4:1: this grid has 1 rows",
	"0,1,2,3\n1,-1,1,-1\n-1,-1,1,1\n":       "header of column numbers",
	"0,1\n0.5,1.0\n2.5,3.0\n":               "header of column numbers",
	"0\n1\n-1\n1\n":                         "header of column numbers",
	"Clamp protocol\n0 5 1\n1 6 2\n2 7 3\n": "f:1:1: this line has one cell fewer",
	"%%MatrixMarket matrix coordinate real general\n2 2 2\n1 1 0.5\n": "ends before",
	"%%MatrixMarket matrix coordinate real general\n2 2 1\n3 1 0.5\n": "f:3:1: an entry",
	"%%MatrixMarket matrix array complex general\n":                   "not real",
	"MATLAB 5.0 MAT-file": "scipy.io.loadmat('f'",
	"1\x002\x00":          "save it as UTF-8",
	npyMagic + "\x01":     "damaged",
	pngFile()[:40]:        "damaged",
	npyFile("'<c16'", "False", "1,", binary.LittleEndian, []float64{1, 2}):            "real numbers",
	npyFile("'<f8'", "False", "3,", binary.LittleEndian, []float64{1, 2}):             "needs 24 bytes",
	npyFile("'<f8'", "False", "99999, 99999", binary.LittleEndian, []float64{1}):      "limit",
	npyFile("'<f8'", "False", "2, 1", binary.LittleEndian, []float64{1, math.Inf(1)}): "element [1 0] is +Inf",
}

func TestRefusalsNameTheCause(t *testing.T) {
	for content, want := range refused {
		if a, err := decode("f", []byte(content), nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v (%v), want %q", content, a, err, want)
		}
	}
}

func TestWrittenTablesLoadExactly(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	want := make([]float64, 3*30001)
	for i := range want {
		want[i] = math.Ldexp(random.NormFloat64(), random.IntN(200)-100)
	}
	for _, name := range []string{"a.csv", "a.npy"} {
		columns := []string{"t", "W[0,1]", "x"}
		var names []string
		got, err := LoadColumns(writeTable(t, name, columns, want), func(header []string) ([]int, error) {
			names = header
			return nil, nil
		})
		if name == "a.csv" && !slices.Equal(names, columns) {
			t.Errorf("names %q", names)
		}
		if err != nil || !slices.Equal(got.Data, want) || !slices.Equal(got.Shape, []int{30001, 3}) {
			t.Errorf("%s: shape %v, error %v", name, got.Shape, err)
		}
	}
}

func FuzzDecode(f *testing.F) {
	for _, files := range readable {
		for _, content := range files {
			f.Add([]byte(content))
		}
	}
	for content := range refused {
		f.Add([]byte(content))
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		a, err := decode("f", content, nil)
		size := 1
		for _, n := range a.Shape {
			size *= n
		}
		if err == nil && (size == 0 || size != len(a.Data)) {
			t.Errorf("shape %v with %d values", a.Shape, len(a.Data))
		}
	})
}

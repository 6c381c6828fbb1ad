package data

import (
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// Each script writes the matrix of TestFilesOfOtherPrograms in as many ways as its users do.
const (
	rScript = `
m <- matrix(c(1, -0.5, 3, 4, 5.25, 6, 7, 8, 9.5), 3, byrow = TRUE)
d <- as.data.frame(m); numbered <- m; colnames(numbered) <- c(10, 20, 30); named <- d; rownames(named) <- c("a", "b", "c")
subset <- as.data.frame(rbind(0, m))[-1, ]
for (name in c("m", "d", "numbered", "named", "subset")) {
  x <- get(name)
  write.table(x, paste0(name, ".txt")); write.table(x, paste0(name, ".tsv"), sep = "\t"); write.table(x, paste0(name, "-commas.csv"), sep = ",")
  write.csv(x, paste0(name, ".csv")); write.csv2(x, paste0(name, "-2.csv")); write.csv(x, paste0(name, "-bare.csv"), row.names = FALSE)
}
write.table(d, "unquoted.txt", quote = FALSE); write.table(named, "unquoted-named.txt", quote = FALSE)
capture.output(print(d), file = "printed.txt")
`
	pythonScript = `
import numpy, pandas, scipy.io, scipy.sparse
m = numpy.array([[1, -0.5, 3], [4, 5.25, 6], [7, 8, 9.5]])
for name, columns in {"plain": None, "named": ["a", "b", "c"], "numbered": [0.5, 10, 20]}.items():
    for rows, index in {"counted": None, "lettered": ["x", "y", "z"]}.items():
        frame = pandas.DataFrame(m, columns=columns, index=index)
        frame.to_csv(f"{name}-{rows}.csv")
        frame.to_csv(f"{name}-{rows}.tsv", sep="\t")
        open(f"{name}-{rows}.txt", "w").write(str(frame))
numpy.savez("one.npz", W=m.astype("float16"))
numpy.savez_compressed("several.npz", W=numpy.asfortranarray(m), b=m[0])
scipy.io.mmwrite("dense.mtx", m)
scipy.io.mmwrite("sparse.mtx", scipy.sparse.coo_array(m))
`
)

func TestFilesOfOtherPrograms(t *testing.T) {
	for name, c := range map[string]struct{ probe, write []string }{
		"R":      {[]string{"Rscript", "--version"}, []string{"Rscript", "-e", rScript}},
		"pandas": {[]string{"python3", "-c", "import pandas, scipy"}, []string{"python3", "-c", pythonScript}},
	} {
		t.Run(name, func(t *testing.T) {
			if exec.Command(c.probe[0], c.probe[1:]...).Run() != nil {
				t.Skip("needs " + name)
			}
			command := exec.CommandContext(t.Context(), c.write[0], c.write[1:]...)
			command.Dir = t.TempDir()
			output, err := command.CombinedOutput()
			paths, _ := filepath.Glob(filepath.Join(command.Dir, "*"))
			if err != nil || len(paths) == 0 {
				t.Fatalf("%v\n%s", err, output)
			}
			for _, path := range paths {
				got, err := Load(strings.Replace(path, "several.npz", "several.npz::W", 1))
				if want := []float64{1, -0.5, 3, 4, 5.25, 6, 7, 8, 9.5}; !slices.Equal(got.Data, want) || len(got.Shape) != 2 {
					t.Errorf("%s: got %v (%v)", filepath.Base(path), got, err)
				}
			}
		})
	}
}

func TestArraysAndColumnsByName(t *testing.T) {
	const header = `{"__metadata__": {"format": "pt"}, "b": {"dtype": "BF16", "shape": [2], "data_offsets": [0, 4]}, "W": {"dtype": "F32", "shape": [1, 2], "data_offsets": [4, 12]}}`
	tensors := append(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header...)
	tensors = append(tensors, 0x80, 0x3f, 0x20, 0xc0, 0, 0, 0x80, 0x3f, 0, 0, 0x20, 0xc0)
	t.Chdir(t.TempDir())
	for name, content := range map[string]string{"net": string(tensors), "table": "name,Time,V\na,0,1\nb,1,-2.5\n", "zip": zipMagic} {
		if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, path := range []string{"net::b", "net::W", "table::v"} {
		if got, err := Load(path); !slices.Equal(got.Data, []float64{1, -2.5}) {
			t.Errorf("%s: got %v (%v)", path, got, err)
		}
	}
	for path, want := range map[string]string{"net": "W, b", "net::w": `did you mean "W"`, "table::I": "no column", "zip": "damaged"} {
		if _, err := Load(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", path, err, want)
		}
	}
	if _, err := Load("absent"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file gives %v", err)
	}
}

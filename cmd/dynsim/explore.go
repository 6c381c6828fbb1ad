package main

import (
	"fmt"
	"hash/crc32"
	"net"
	"path/filepath"

	"github.com/pkg/browser"
	"github.com/spf13/cobra"

	"github.com/dynsim/dynsim/explore"
)

func exploreCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "explore MODEL",
		Short: "Open a live phase plane in the browser, with sliders for the parameters",
		Example: `  dynsim explore two-neurons.yaml
  dynsim explore hopfield.yaml --no-browser --port 8080`,
	}
	noBrowser := command.Flags().Bool("no-browser", false, "print the address, and do not open it")
	port := command.Flags().Uint16("port", 0, "the `NUMBER` of the port on 127.0.0.1 (default: one that follows from the file's name)")
	return modelCommand(command, func(j *job) error {
		handler, err := explore.New(j.reread)
		if err != nil {
			return err
		}
		listener, err := listen(*port, j.path)
		if err != nil {
			return fmt.Errorf("%w; give another --port, or none to get a free one", err)
		}
		defer listener.Close()
		address := fmt.Sprintf("http://%s/", listener.Addr())
		j.say("%s is at %s\nSave %s to update the page, and press Ctrl-C to stop.", j.title(), address, j.path)
		j.report("address", address)
		if err := j.close(nil); err != nil { // the outcome is needed now, and not again at the end
			return err
		}
		j.summary.Reset()
		j.warnings, j.flags.json = nil, false
		if !*noBrowser {
			browser.Stdout, browser.Stderr = nil, nil
			go func() { // some browsers return only when they are closed
				if err := browser.OpenURL(address); err != nil {
					fmt.Fprintf(j.stderr, "warning: no browser opened (%v); open the address yourself\n", err)
				}
			}()
		}
		return handler.Serve(j.ctx, listener)
	})
}

// listen opens a port on the loopback. For 0 it takes the first free one from a number that follows from the file's
// name, so that a page outlives a restart, and its address serves on another machine.
func listen(port uint16, path string) (listener net.Listener, err error) {
	const lowest, choices = 20000, 10000 // below those that systems hand out by themselves
	first, tries := int(port), 1
	if port == 0 {
		first, tries = lowest+int(crc32.ChecksumIEEE([]byte(filepath.Base(path)))%choices), 100
	}
	for offset := range tries {
		if listener, err = net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", first+offset)); err == nil {
			break
		}
	}
	return listener, err
}

// reread reads the job's model again, with the changes that its flags ask for.
func (j *job) reread() (explore.Model, error) {
	file, system, err := j.flags.load(j.path)
	if file == nil {
		return explore.Model{Files: []string{j.path}}, err
	}
	arguments := append([]string{j.path}, j.studyArguments()...)
	return explore.Model{System: system, Files: file.Inputs(), Warnings: file.Warnings, Arguments: arguments}, err
}

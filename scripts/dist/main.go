// Dist builds an archive of the program for each platform, the chart's package and
// their checksums. Run it from the root of the checkout.
package main

import (
	"bytes"
	"context"
	"crypto/sha256"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/feedforager/forager/scripts/pack"
)

func main() {
	version := flag.String("version", "0.0.0-dev", "the version of the program and the chart")
	platforms := flag.String("platforms", "linux/amd64,linux/arm64,darwin/amd64,darwin/arm64", "the platforms to build for")
	dir := flag.String("out", "dist", "the folder to write to")
	flag.Parse()
	log.SetFlags(0)
	if err := run(context.Background(), *version, *platforms, *dir); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, version, list, dir string) error {
	platforms, err := pack.ParsePlatforms(list)
	if err != nil {
		return err
	}
	helm := exec.CommandContext(ctx, "helm", "package", "helm/forager", "--version", version, "--app-version", version, "--destination", dir)
	if output, err := helm.CombinedOutput(); err != nil {
		return fmt.Errorf("package the chart: %w\n%s", err, output)
	}
	names := []string{"forager-" + version + ".tgz"}
	for _, platform := range platforms {
		name := fmt.Sprintf("forager_%s_%s_%s", version, platform.OS, platform.Arch)
		archive, err := buildArchive(ctx, name, platform, version)
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(dir, name+".tar.gz"), archive, 0o644); err != nil {
			return err
		}
		names = append(names, name+".tar.gz")
	}
	var sums []byte
	for _, name := range names {
		data, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			return err
		}
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(data), name)
		fmt.Println("wrote", filepath.Join(dir, name))
	}
	return os.WriteFile(filepath.Join(dir, "SHA256SUMS"), sums, 0o644)
}

func buildArchive(ctx context.Context, folder string, platform pack.Platform, version string) ([]byte, error) {
	program, err := pack.Forager(ctx, platform, version)
	if err != nil {
		return nil, err
	}
	files := pack.Files{folder + "/forager": pack.Program(program)}
	for _, pattern := range []string{"README.md", "CHANGELOG.md", "LICENSE*", "docs/*.md", "docs/*.png"} {
		pages, _ := filepath.Glob(pattern) // It fails only on a bad pattern.
		for _, page := range pages {
			text, err := os.ReadFile(page)
			if err != nil {
				return nil, err
			}
			files[folder+"/"+page] = pack.Text(text)
		}
	}
	var archive bytes.Buffer
	err = files.WriteArchive(&archive)
	return archive.Bytes(), err
}

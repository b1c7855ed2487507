package main

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// A folderStore keeps each object in the file <root>/<bucket>/<key>.
type folderStore struct{ root string }

func (s *folderStore) Init(config map[string]string) error {
	s.root = config["root"]
	return os.MkdirAll(filepath.Join(s.root, config["bucket"]), 0o700)
}

func (s *folderStore) PutObject(bucket, key string, body io.Reader) error {
	content, err := io.ReadAll(body)
	if err != nil {
		return err
	}
	file := filepath.Join(s.root, bucket, key)
	return errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, content, 0o600))
}

func (s *folderStore) ObjectExists(bucket, key string) (bool, error) {
	_, err := os.Stat(filepath.Join(s.root, bucket, key))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

func (s *folderStore) GetObject(bucket, key string) (io.ReadCloser, error) {
	return os.Open(filepath.Join(s.root, bucket, key))
}

func (s *folderStore) ListCommonPrefixes(bucket, prefix, delimiter string) (prefixes []string, err error) {
	keys, err := s.ListObjects(bucket, prefix)
	for _, key := range keys {
		if first, _, found := strings.Cut(strings.TrimPrefix(key, prefix), delimiter); found {
			prefixes = append(prefixes, prefix+first+delimiter)
		}
	}
	return slices.Compact(prefixes), err
}

func (s *folderStore) ListObjects(bucket, prefix string) (keys []string, err error) {
	err = fs.WalkDir(os.DirFS(filepath.Join(s.root, bucket)), ".", func(key string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && strings.HasPrefix(key, prefix) {
			keys = append(keys, key)
		}
		return err
	})
	return keys, err
}

func (s *folderStore) DeleteObject(bucket, key string) error {
	return os.Remove(filepath.Join(s.root, bucket, key))
}

func (s *folderStore) CreateSignedURL(string, string, time.Duration) (string, error) {
	return "", errors.New("a folder has no URLs; read the file")
}

package pebble

import "github.com/cockroachdb/pebble/v2/vfs"

// zeros is how far a log file grows at a time.
var zeros [256 << 10]byte

// logFile keeps zeros ahead of small writes. A sync that grows a file must also commit the file system's
// journal, which doubles its time. Pebble reads zeros as the end of a log.
type logFile struct {
	vfs.File
	written, size int64
}

// asLogFile takes a file that is open for writing at its start, and may be an old log to write over.
func asLogFile(file vfs.File) (vfs.File, error) {
	info, err := file.Stat()
	if err != nil {
		_ = file.Close()
		return nil, err
	}
	return &logFile{File: file, size: info.Size()}, nil
}

func (f *logFile) Write(data []byte) (int, error) {
	n, err := f.File.Write(data)
	f.written += int64(n)
	if err == nil && f.written > f.size && n < len(zeros)/8 {
		added, _ := f.WriteAt(zeros[:], f.written) // If room is lacking, a later write will say so.
		f.size = f.written + int64(added)
	}
	return n, err
}

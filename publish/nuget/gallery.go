package nuget

import (
	"unicode/utf8"

	"github.com/ggmlpack/ggmlpack/publish"
)

// galleryResource is in the service index of the public gallery, which alone has that search service.
const galleryResource = `"SearchGalleryQueryService/`

// The limits of the public gallery, in characters.
const (
	longestGalleryVersion = 64
	longestGalleryText    = 4000
)

// fitGallery splits the packages to fit the public gallery, and fails if it would refuse their metadata.
func (w *writer) fitGallery() error {
	w.limit = min(w.limit, defaultLimit)
	if len(w.version) > longestGalleryVersion {
		return publish.OverLimit("the NuGet gallery takes a version of at most %d characters, and %s has %d; "+
			"set a shorter one in ggmlpack.yaml", longestGalleryVersion, w.version, len(w.version))
	}
	if length := utf8.RuneCountInString(w.Authors); length > longestGalleryText {
		return textTooLong("authors", length)
	}
	for _, g := range w.groups {
		// A package's parts have the longest description, as it also names the package to reference.
		if length := utf8.RuneCountInString(w.description(&pkg{group: g})); length > longestGalleryText {
			return textTooLong("description", length)
		}
	}
	return nil
}

func textTooLong(key string, length int) error {
	return publish.OverLimit("the NuGet gallery takes at most %d characters as a package's %s, and one would have %d; "+
		"shorten nuget.%[2]s", longestGalleryText, key, length)
}

"""One public function each: build, download, add a genre, verify, publish and write preference pairs."""

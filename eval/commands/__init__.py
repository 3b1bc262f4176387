"""One public function each: run, import and judge."""

"""Running a build's jobs: workers, Ray and the cache."""

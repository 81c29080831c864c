"""The limits of searching and fetching the web."""

SEARCHES_AT_ONCE = 8  # Requests to the search provider that are under way at once (requests)
SEARCH_SECONDS = 60  # One search, with its waits for a busy provider (seconds)
SNIPPET_CHARACTERS = 2_000  # The snippet of a web hit; the rest is cut (characters)
PAGES_AT_ONCE = 16  # Requests for pages that are under way at once (requests)
HOST_PAGES_AT_ONCE = 2  # Requests to one host that are under way at once (requests)
PAGE_BYTES = 20 * 2**20  # One page for `web_fetch`, unpacked (bytes)
PAGE_SECONDS = 30  # One request for a page, from connecting to its last byte (seconds)
VISIT_SECONDS = 240  # One page in all, with its redirects, tries, waits and reading (seconds)
READING_SECONDS = 60  # Turning one fetched PDF or office file into text (seconds)
PAGE_LINKS = 2_000  # The `links` of a fetched page; the rest are left out (links)
WAIT_SECONDS = 30  # Longest Retry-After or Crawl-delay that `web_fetch` waits for (seconds)

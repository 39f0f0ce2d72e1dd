"""From web pages to candidate sentences: crawling, extraction and entity alignment."""

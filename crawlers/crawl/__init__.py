"""Crawling a site: fetching, robots.txt, the frontier and the store."""

from tinyrel.crawlers.crawl.crawler import CrawlReport, crawl

__all__ = ["CrawlReport", "crawl"]

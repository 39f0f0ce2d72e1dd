"""Crawling a site: fetching, robots.txt, the frontier and the store."""

from tinyrel.crawlers.crawl.crawler import CORPUS, DICTIONARY, CrawlReport, crawl

__all__ = ["CORPUS", "DICTIONARY", "CrawlReport", "crawl"]

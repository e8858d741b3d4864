"""The dialect of mdBook: CommonMark with include directives, hidden lines of code and heading attributes."""

"""Jobs with the results that Jakarta Batch demands of them, as data for one runner."""

"""Work in other processes: batches on a pool of workers or on a Dask cluster."""

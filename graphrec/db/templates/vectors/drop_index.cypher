// An index cannot change its number of dimensions.
DROP INDEX {{index}} IF EXISTS

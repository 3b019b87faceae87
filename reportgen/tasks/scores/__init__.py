"""Any number that is already computed for each example, such as right or wrong."""

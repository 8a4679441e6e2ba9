"""A symbolic algebra of matrices and sums, valid for every size. The kernel trusts it."""

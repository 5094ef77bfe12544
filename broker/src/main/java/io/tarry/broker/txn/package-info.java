/**
 * Transactions: which producer owns each transactional id, what its open transaction includes, and how that ends.
 * Everything is decided on the writer thread, in log order with the records. So a batch is checked against its
 * transaction without a request to a coordinator, and a commit or abort is one frame with all its markers. The package
 * knows nothing of groups, except that their offsets may join a transaction.
 */
@NullMarked
package io.tarry.broker.txn;

import org.jspecify.annotations.NullMarked;

/**
 * Transactions: who holds each transactional id, what its open transaction includes, and how that ends. All of it is
 * decided on the writer thread, in log order with the records, so a batch is checked against its transaction without a
 * request to a coordinator, and an outcome is one frame with all its markers. Knows nothing of groups but that their
 * offsets may join a transaction.
 */
@NullMarked
package io.tarry.broker.txn;

import org.jspecify.annotations.NullMarked;

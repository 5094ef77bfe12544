/** The handlers for transactional producers, and for listing and describing transactions. */
@NullMarked
package io.tarry.protocol.api.txn;

import org.jspecify.annotations.NullMarked;

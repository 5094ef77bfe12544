/** The APIs of transactional producers, and those with which an operator looks at them. */
@NullMarked
package io.tarry.protocol.api.txn;

import org.jspecify.annotations.NullMarked;

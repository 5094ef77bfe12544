/** The handlers that write records, read them and look up offsets. */
@NullMarked
package io.tarry.protocol.api.records;

import org.jspecify.annotations.NullMarked;

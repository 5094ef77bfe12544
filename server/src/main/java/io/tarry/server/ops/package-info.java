/** What an operator asks of a running broker, apart from how it is asked. Every call here may block. */
@NullMarked
package io.tarry.server.ops;

import org.jspecify.annotations.NullMarked;

/** The admin operations on a running broker, independent of HTTP and of the command line. Every call here may block. */
@NullMarked
package io.tarry.server.ops;

import org.jspecify.annotations.NullMarked;

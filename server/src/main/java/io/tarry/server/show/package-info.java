/** Shows users' records, as JSON and on a terminal. Whatever bytes they hold stay data. */
@NullMarked
package io.tarry.server.show;

import org.jspecify.annotations.NullMarked;

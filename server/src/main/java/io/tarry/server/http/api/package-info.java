/** The routes of the HTTP API, with one class for each group of them, and the metrics and the console. */
@NullMarked
package io.tarry.server.http.api;

import org.jspecify.annotations.NullMarked;

/** Results, as a table and as a chart. */
@NullMarked
package io.tarry.bench.report;

import org.jspecify.annotations.NullMarked;

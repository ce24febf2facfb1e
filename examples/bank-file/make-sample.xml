<?xml version="1.0" encoding="UTF-8"?>
<!-- Plays the bank: writes bookings.csv as a mainframe would. -->
<job id="make-sample" xmlns="https://jakarta.ee/xml/ns/jakartaee" version="2.0">
  <step id="write">
    <chunk>
      <reader ref="csvReader">
        <properties><property name="file" value="bookings.csv"/></properties>
      </reader>
      <processor>
        <script>function processItem(row) row.kind = "D" return row end</script>
      </processor>
      <writer ref="fixedWriter">
        <properties>
          <property name="file" value="march.dat"/>
          <property name="encoding" value="IBM273"/>
          <property name="record-length" value="50"/>
          <property name="header-line" value="HEXAMPLE BANK        20240331"/>
          <property name="columns" value="kind, account, payee, booked:date(%Y%m%d), amount:packed(2)"/>
          <property name="widths" value="1, 12, 20, 8, 6"/>
          <property name="trailer" value="T{count:6}{sum.amount:8:packed(2)}"/>
        </properties>
      </writer>
    </chunk>
  </step>
</job>

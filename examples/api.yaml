openapi: 3.1.0
info:
  title: Tide service
  version: "1"
paths:
  /ports/{port}/tides:
    get:
      summary: The next week's high and low water at one port
components:
  schemas:
    Tide:
      type: object
      properties:
        time: { type: string }
        metres: { type: number }

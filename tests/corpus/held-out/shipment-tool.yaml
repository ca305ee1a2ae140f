tracking: ‹PW-883104›
status: in transit
eta: ‹2027-03-09›
shipping_charged: ‹14.95›
carrier_cost: «6.12»
internal:
  depot: «Tilbury»
  note: damaged in sorting, repacked by «Gareth»
insured_up_to: ‹100›
